# Exact steps and expectations. No model is needed: companion browse examples/exact.yaml
name: Buy honey
site: shop
steps:
  - open: index.html
  - expect_title: Corner shop
  - type: ann
    into: Username
  - type: not-a-real-password
    into: Password
  - click: Log in
  - expect: Hello, ann.
  - click: Add
    near: Honey
  - expect: "In the basket: Honey."
  - expect_not: The basket is empty.
