-- The main job with no terminal, as a script would do it. neovim.lua runs this in a folder with a runbook.
vim.opt.runtimepath:prepend(arg[1])
vim.cmd.edit('setup.md')
vim.fn.cursor(6, 1)
vim.cmd('Mdstep run')

assert(
  vim.wait(60000, function()
    return vim.api.nvim_win_get_config(0).relative ~= ''
  end),
  'no approval window opened'
)
vim.api.nvim_feedkeys('y', 'x', false)

assert(
  vim.wait(60000, function()
    return vim.iter(vim.api.nvim_list_bufs()):any(function(buffer)
      local lines = vim.api.nvim_buf_get_lines(buffer, 0, -1, false)
      return vim.startswith(vim.api.nvim_buf_get_name(buffer), 'mdstep-output:')
        and vim.list_contains(lines, 'answer-42')
    end)
  end),
  'the output did not appear'
)
assert(vim.fs.basename(vim.api.nvim_buf_get_name(0)) == 'setup.md', 'the runbook lost the focus')
assert(
  vim.deep_equal(
    vim.fn.getcompletion('Mdstep re', 'cmdline'),
    { 'record', 'refine', 'rehearse', 'rehearse-all', 'repair', 'reset', 'restart', 'restore', 'resume' }
  )
)

for _, name in ipairs(vim.fn.getcompletion('Mdstep ', 'cmdline')) do
  vim.cmd.help(':Mdstep-' .. name)
  assert(vim.fn.getline('.'):find('*:Mdstep-' .. name .. '*', 1, true), name .. ' has no help')
end
