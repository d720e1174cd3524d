-- The files that the last rehearsal would change, each of which opens as a diff in a tab of its own.
local ui = require('mdstep.ui')

local M = {}

---@type mdstep.FileChange[]
local files = {}

---@param params mdstep.Rehearsed
function M.update(params)
  files = params.files
end

---Fills the current window with one version of a file.
---@param file mdstep.FileChange
---@param side 'before'|'after'
local function show_side(file, side)
  local buffer = vim.api.nvim_get_current_buf()
  local lines = vim.split((file[side]:gsub('\n$', '')), '\n', { plain = true })
  vim.bo[buffer].buftype, vim.bo[buffer].bufhidden = 'nofile', 'wipe'
  vim.bo[buffer].swapfile, vim.bo[buffer].modeline, vim.bo[buffer].buflisted = false, false, false
  vim.api.nvim_buf_set_name(buffer, ('mdstep-%s://%d%s'):format(side, buffer, file.path))
  ui.write(buffer, 0, -1, lines)
  vim.bo[buffer].syntax = vim.filetype.match({ filename = file.path }) or ''
  ui.map(buffer, 'q', 'Close the diff', '<Cmd>tabclose<CR>')
  vim.cmd.diffthis()
end

---@param file mdstep.FileChange?
local function open(file)
  if file then
    vim.cmd('tabnew')
    show_side(file, 'before')
    vim.cmd('rightbelow vnew')
    show_side(file, 'after')
  end
end

function M.pick()
  if #files == 0 then
    return ui.info('no rehearsal has created or modified a text file.')
  elseif #files == 1 then
    return open(files[1])
  end
  vim.ui.select(files, {
    prompt = 'Compare a rehearsed change',
    kind = 'mdstep.change',
    format_item = function(file)
      return vim.fn.strtrans(vim.fn.fnamemodify(file.path, ':~:.'))
    end,
  }, open)
end

return M
