-- Whether the user is still waiting for the run, or has turned to something else.
local M = {}

local is_waiting = false

vim.on_key(function(_, typed)
  is_waiting = is_waiting and typed == ''
end, vim.api.nvim_create_namespace('mdstep.attention'))

---The user gave a command or an answer.
function M.invite()
  is_waiting = true
end

---True until their next key. Only so long may a prompt take the keyboard, or the cursor be moved.
---@return boolean
function M.is_invited()
  return is_waiting
end

return M
