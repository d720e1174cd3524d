-- The text of a floating prompt, with its highlights. Nothing in it is read as markup.
local ui = require('mdstep.ui')

local NAMESPACE = vim.api.nvim_create_namespace('mdstep.page')

---@alias mdstep.Chunk [string, string?] text and its highlight group

---@class mdstep.Page
---@field lines string[]
---@field private marks { row: integer, column: integer, options: vim.api.keyset.set_extmark }[]
---@field private regions { syntax: string, first: integer, last: integer }[]
local Page = {}
Page.__index = Page

---@return mdstep.Page
function Page.new()
  return setmetatable({ lines = {}, marks = {}, regions = {} }, Page)
end

---@param chunks mdstep.Chunk[]
function Page:line(chunks)
  local text = ''
  for _, chunk in ipairs(chunks) do
    local options = { end_col = #text + #chunk[1], hl_group = chunk[2] }
    table.insert(self.marks, { row = #self.lines, column = #text, options = options })
    text = text .. chunk[1]:gsub('\n', ' ')
  end
  table.insert(self.lines, text)
end

---@param text string?
---@param group? string
function Page:paragraph(text, group)
  if text and vim.trim(text) ~= '' then
    for _, line in ipairs(ui.lines(text)) do
      self:line({ { line, group } })
    end
    self:line({})
  end
end

---@param text string
---@param syntax string
---@param gutter? fun(line: integer): mdstep.Chunk what stands before each line, which starts at 0
function Page:code(text, syntax, gutter)
  local first = #self.lines + 1
  for index, line in ipairs(ui.lines(text)) do
    if gutter then
      local options = { virt_text = { gutter(index - 1) }, virt_text_pos = 'inline' }
      table.insert(self.marks, { row = #self.lines, column = 0, options = options })
    end
    table.insert(self.lines, line)
  end
  table.insert(self.regions, { syntax = syntax, first = first, last = #self.lines })
  self:line({})
end

---Replaces the buffer's lines from `first` on.
---@param buffer integer
---@param first integer
function Page:write(buffer, first)
  ui.write(buffer, first, -1, self.lines)
  for _, mark in ipairs(self.marks) do
    vim.api.nvim_buf_set_extmark(buffer, NAMESPACE, first + mark.row, mark.column, mark.options)
  end
end

---@param buffer integer
function Page:render(buffer)
  self:write(buffer, 0)
  vim.api.nvim_buf_call(buffer, function()
    vim.b.is_bash = 1
    for index, region in ipairs(self.regions) do
      vim.b.current_syntax = nil
      vim.cmd(('silent! syntax include @Code%d syntax/%s.vim'):format(index, region.syntax))
      local command = [[syntax region mdstepCode start=/\%%%dl^/ end=/\%%%dl$/ keepend contains=@Code%d]]
      vim.cmd(command:format(region.first, region.last, index))
    end
    vim.cmd('syntax sync fromstart')
  end)
end

return Page
