# companion skills import examples/skills.yaml
format: 1
skills:
- wordings:
  - Put {goods} in the basket.
  parameters:
    goods: {many: true}
  steps:
  - do: click
    for_each: goods
    target:
      looks:
      - {role: button, name: Add}
      near: '{goods}'
