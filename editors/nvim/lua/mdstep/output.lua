-- The output document: a read-only buffer beside the runbook, changed a few lines at a time.
local config = require('mdstep.config')
local runbooks = require('mdstep.runbooks')
local ui = require('mdstep.ui')

local M = {}

---@class mdstep.OutputDocument
---@field lines string[] kept apart from the buffer, which the user may delete
---@field buffer? integer
---@field orphaned? boolean its server is gone, and the next one starts with no lines

---@type table<string, mdstep.OutputDocument>
local documents = {}

---@param uri string
---@return mdstep.OutputDocument
local function document_of(uri)
  documents[uri] = documents[uri] or { lines = {} }
  return documents[uri]
end

---@param document mdstep.OutputDocument
---@return integer?
local function loaded_buffer(document)
  return document.buffer and vim.api.nvim_buf_is_loaded(document.buffer) and document.buffer or nil
end

---@param document mdstep.OutputDocument
---@param change mdstep.Splice
local function splice(document, change)
  local lines, buffer = document.lines, loaded_buffer(document)
  if buffer then
    -- An empty buffer still has one line, which the first change replaces.
    ui.write(buffer, change.start, #lines == 0 and -1 or change.start + change.remove, change.lines)
  end
  local rest = vim.list_slice(lines, change.start + change.remove + 1)
  for index = #lines, change.start + 1, -1 do
    lines[index] = nil
  end
  vim.list_extend(vim.list_extend(lines, change.lines), rest)
end

---@param window integer
local function go_to_tail(window)
  vim.api.nvim_win_set_cursor(window, { vim.fn.line('$', window), 0 })
end

---@param document mdstep.OutputDocument
---@param changes mdstep.Splice[]
local function apply(document, changes)
  local buffer = loaded_buffer(document)
  local following = vim.tbl_filter(function(window)
    return vim.fn.line('.', window) == vim.fn.line('$', window)
  end, buffer and vim.fn.win_findbuf(buffer) or {})
  for _, change in ipairs(changes) do
    splice(document, change)
  end
  vim.iter(following):each(go_to_tail)
end

---@param params mdstep.ShowOutput
---@param lines string[]
---@return integer buffer
local function create_buffer(params, lines)
  if vim.fn.bufexists(params.output) == 1 then
    vim.api.nvim_buf_delete(vim.fn.bufadd(params.output), { force = true })
  end
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, params.output)
  vim.b[buffer].mdstep_runbook = params.uri
  vim.bo[buffer].undolevels = -1
  ui.write(buffer, 0, -1, lines)
  ui.map(buffer, '<CR>', 'Go to the step', '<Cmd>Mdstep source<CR>')
  ui.map(buffer, '<C-c>', 'Interrupt the step', '<Cmd>Mdstep interrupt<CR>')
  ui.map(buffer, 'i', 'Open the terminal', '<Cmd>Mdstep terminal<CR>')
  ui.map(buffer, 'q', 'Close the output', '<Cmd>close<CR>')
  vim.bo[buffer].filetype = 'mdstep-output'
  return buffer
end

---@param buffer integer
---@param uri string
---@return integer window
local function open_window(buffer, uri)
  local beside = ui.window_of(runbooks.buffer_of(uri)) or -1
  local window = vim.api.nvim_open_win(buffer, false, { split = config.get().split, win = beside })
  ui.set_options(window, {
    number = false,
    relativenumber = false,
    signcolumn = 'no',
    colorcolumn = '',
    foldenable = false,
    list = false,
    spell = false,
    wrap = true,
    statusline = " Output  %<%{v:lua.require'mdstep'.statusline()} ",
  })
  return window
end

---@param params mdstep.Output
function M.update(params)
  local document = document_of(params.uri)
  if document.orphaned then
    document.orphaned = false
    apply(document, { { start = 0, remove = #document.lines, lines = {} } })
  end
  apply(document, params.changes)
end

---@param params mdstep.ShowOutput
function M.show(params)
  local document = document_of(params.uri)
  document.buffer = loaded_buffer(document) or create_buffer(params, document.lines)
  local window = ui.window_of(document.buffer) or open_window(document.buffer, params.uri)
  if not params.line then
    return go_to_tail(window)
  end
  vim.api.nvim_win_call(window, function()
    vim.fn.cursor(params.line + 1, 1)
    vim.cmd('normal! zt')
  end)
end

---Keeps what each document says until the next server writes to it.
---@param note string
function M.orphan(note)
  for _, document in pairs(documents) do
    if not document.orphaned then
      apply(document, { { start = #document.lines, remove = 0, lines = { '! ' .. note } } })
      document.orphaned = true
    end
  end
end

return M
