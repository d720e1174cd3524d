-- Where a command was given: the runbook, and the cursor or selection in it.
local client = require('mdstep.client')
local runbooks = require('mdstep.runbooks')

local M = {}

---@class mdstep.Place
---@field uri? string
---@field buffer? integer set when the cursor is in the runbook itself
---@field from [integer, integer] a line and a byte, both from 0
---@field to [integer, integer] just past the selection

---@param call vim.api.keyset.create_user_command.command_args
---@return [integer, integer] from
---@return [integer, integer] to
local function span(call)
  if call.range == 0 then
    local cursor = { vim.fn.line('.') - 1, vim.fn.col('.') - 1 }
    return cursor, cursor
  end
  -- A command gets only lines, so the columns come from the selection that has the same ones.
  local first, last = vim.fn.getpos("'<"), vim.fn.getpos("'>")
  if vim.fn.visualmode() == 'v' and first[2] == call.line1 and last[2] == call.line2 then
    local region = vim.fn.getregionpos(first, last)
    return { call.line1 - 1, first[3] - 1 }, { call.line2 - 1, region[#region][2][3] }
  end
  return { call.line1 - 1, 0 }, { call.line2 - 1, #vim.fn.getline(call.line2) }
end

---@param call vim.api.keyset.create_user_command.command_args
---@return mdstep.Place
function M.of(call)
  local buffer = vim.api.nvim_get_current_buf()
  local from, to = span(call)
  if client.serves(buffer) then
    return { uri = runbooks.uri_of(buffer), buffer = buffer, from = from, to = to }
  end
  return { uri = vim.b.mdstep_runbook, from = from, to = to }
end

---@param place mdstep.Place
---@param encoding 'utf-8'|'utf-16'|'utf-32'
---@return lsp.Range?
function M.range(place, encoding)
  local function position(point)
    local text = vim.api.nvim_buf_get_lines(place.buffer, point[1], point[1] + 1, false)[1] or ''
    return { line = point[1], character = vim.str_utfindex(text, encoding, point[2], false) }
  end
  return place.buffer and { start = position(place.from), ['end'] = position(place.to) }
end

return M
