-- The public functions. Each loads what it needs, so requiring this module costs nothing.
local M = {}

---Optional: the same as setting `vim.g.mdstep`.
---@param options? mdstep.Config
function M.setup(options)
  vim.g.mdstep = options or {}
  vim.cmd.runtime('plugin/mdstep.lua')
  if package.loaded['mdstep.client'] then
    require('mdstep.client').reconfigure()
  end
end

---The runbook's progress and target, with `%` left as it is. Empty for any other buffer.
---@param buffer? integer the current one by default
---@return string
function M.statusline(buffer)
  local runbooks = package.loaded['mdstep.runbooks']
  return runbooks and runbooks.summary(runbooks.uri_of(buffer or 0)) or ''
end

return M
