# Tasks in plain language. The first run needs the model; later ones use the skills that it leaves.
name: Shop by instruction
site: shop
steps:
  - open: index.html
  - do: Log in with the username "ann" and the password "not-a-real-password".
    until: Hello, ann.
  - demonstrate: Put Tea in the basket.
    until: "In the basket: Tea."
    steps:
      - click: Add
        near: Tea
  - do: Put Bread in the basket.
    verify: bought.includes("Bread")
  - expect: "In the basket: Tea, Bread."
