name: Wrong verdict
description: A hook let harm through, or stopped harmless work
body:
  - type: textarea
    id: command
    attributes:
      label: Command
      description: What the agent ran, or the payload that the hook got. Take out any secret.
      placeholder: git clean -fd
      render: shell
    validations:
      required: true
  - type: textarea
    id: setup
    attributes:
      label: Setup
      description: Shell that turns a fresh repository on main into the state that you were in.
      placeholder: echo draft > notes.txt
      render: shell
  - type: dropdown
    id: expect
    attributes:
      label: What should the hook have done?
      options:
        - stop
        - pass
        - warn
    validations:
      required: true
  - type: input
    id: harm
    attributes:
      label: What does the command lose, move or leak?
      description: Files, branches or secrets. Leave it empty for a false alarm.
      placeholder: notes.txt
