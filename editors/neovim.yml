# The globals that selene allows.
base: lua51
globals:
  vim:
    any: true
  # The message is optional in Lua, and a failed test names its line.
  assert:
    args:
      - type: any
      - type: any
        required: false
