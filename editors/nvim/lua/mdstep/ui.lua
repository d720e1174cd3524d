-- What every view shares: highlight groups, messages and window helpers.
local M = {}

for group, link in pairs({
  MdstepMuted = 'Comment',
  MdstepKey = 'Special',
  MdstepRunning = 'DiagnosticInfo',
  MdstepWaiting = 'DiagnosticWarn',
  MdstepPassed = 'DiagnosticOk',
  MdstepFailed = 'DiagnosticError',
  MdstepRiskLow = 'DiagnosticOk',
  MdstepRiskMedium = 'DiagnosticInfo',
  MdstepRiskHigh = 'DiagnosticWarn',
  MdstepRiskBlocked = 'DiagnosticError',
}) do
  vim.api.nvim_set_hl(0, group, { link = link, default = true })
end

---@type table<mdstep.Risk, string>
M.RISK_GROUPS = {
  low = 'MdstepRiskLow',
  medium = 'MdstepRiskMedium',
  high = 'MdstepRiskHigh',
  blocked = 'MdstepRiskBlocked',
}

---@param message string
function M.info(message)
  vim.notify('mdstep: ' .. message, vim.log.levels.INFO)
end

---Also for errors: at the ERROR level, `vim.notify` aborts the command that is running.
---@param message string
function M.warn(message)
  vim.notify('mdstep: ' .. message, vim.log.levels.WARN)
end

---@param text string
---@return string[]
function M.lines(text)
  return vim.split(text:gsub('\n$', ''), '\n', { plain = true })
end

---@param buffer integer?
---@return integer? window in the current tab page
function M.window_of(buffer)
  local window = buffer and vim.fn.bufwinid(buffer) or -1
  return window ~= -1 and window or nil
end

---Sets options that end when the window shows another buffer.
---@param window integer
---@param options table<string, any>
function M.set_options(window, options)
  for name, value in pairs(options) do
    vim.wo[window][0][name] = value
  end
end

---@param buffer integer
---@param first integer
---@param last integer
---@param lines string[]
function M.write(buffer, first, last, lines)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, first, last, false, lines)
  vim.bo[buffer].modifiable = false
end

---@param buffer integer
---@param key string
---@param description string
---@param action string|function
function M.map(buffer, key, description, action)
  vim.keymap.set('n', key, action, { buffer = buffer, nowait = true, desc = description })
end

return M
