-- Defines the command and the mappings. The rest loads with the first Markdown buffer.
if vim.g.loaded_mdstep then
  return
end
vim.g.loaded_mdstep = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('mdstep needs Neovim 0.11 or later.', vim.log.levels.ERROR)
  return
end

vim.api.nvim_create_user_command('Mdstep', function(call)
  require('mdstep.command').dispatch(call)
end, {
  desc = 'Run the steps of a Markdown runbook',
  nargs = '*',
  range = true,
  complete = function(lead, line)
    return require('mdstep.command').complete(lead, line)
  end,
})

for _, name in ipairs({
  'run',
  'advance',
  'all',
  'interrupt',
  'rehearse',
  'output',
  'terminal',
  'steps',
  'next',
  'previous',
  'prompt',
}) do
  vim.keymap.set('n', ('<Plug>(mdstep-%s)'):format(name), ('<Cmd>Mdstep %s<CR>'):format(name))
end
vim.keymap.set('n', '<Plug>(mdstep-palette)', '<Cmd>Mdstep<CR>')
vim.keymap.set('x', '<Plug>(mdstep-palette)', ':Mdstep<CR>', { silent = true })
vim.keymap.set('x', '<Plug>(mdstep-run)', ':Mdstep run<CR>', { silent = true })

local FILETYPES = { markdown = true, mdx = true, pandoc = true, quarto = true, rmd = true }

---@param buffer integer
local function attach(buffer)
  -- Matches compound filetypes too, and leaves out hover windows and previews.
  local filetypes = vim.iter(vim.split(vim.bo[buffer].filetype, '.', { plain = true }))
  local is_markdown = filetypes:any(function(filetype)
    return FILETYPES[filetype]
  end)
  if vim.bo[buffer].buftype == '' and is_markdown then
    require('mdstep.client').attach(buffer)
  end
end

local group = vim.api.nvim_create_augroup('mdstep', {})
vim.api.nvim_create_autocmd({ 'FileType', 'BufFilePost', 'BufWritePost' }, {
  group = group,
  callback = function(event)
    attach(event.buf)
  end,
})
vim.api.nvim_create_autocmd({ 'BufFilePre', 'BufFilePost' }, {
  group = group,
  callback = function(event)
    local client, uri = package.loaded['mdstep.client'], vim.uri_from_bufnr(event.buf)
    if not client or not client.serves(event.buf) then
      return
    elseif event.event == 'BufFilePost' and vim.b[event.buf].mdstep_old_uri then
      client.renamed(vim.b[event.buf].mdstep_old_uri, uri)
    end
    vim.b[event.buf].mdstep_old_uri = event.event == 'BufFilePre' and uri or nil
  end,
})
vim.api.nvim_create_autocmd('VimLeavePre', {
  group = group,
  callback = function()
    if package.loaded['mdstep.client'] then
      require('mdstep.parting').say()
    end
  end,
})
vim.iter(vim.api.nvim_list_bufs()):filter(vim.api.nvim_buf_is_loaded):each(attach)
