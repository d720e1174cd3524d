" A runbook's output document.
if exists('b:current_syntax')
  finish
endif

syntax match mdstepOutputHeading /^## .*/
syntax match mdstepOutputScript /^\$ .*\%(\n> .*\)*/
syntax match mdstepOutputNote /^! .*/
syntax match mdstepOutputPassed /^✓ .*/
syntax match mdstepOutputFailed /^✗ .*/
syntax match mdstepOutputSkipped /^– .*/
syntax match mdstepOutputRunning /^… .*/
syntax region mdstepOutputDiff start=/^@@ .* @@/ end=/^\ze\%([^ +@-]\|$\)/ contains=mdstepOutputAdded,mdstepOutputRemoved
syntax match mdstepOutputAdded /^+.*/ contained
syntax match mdstepOutputRemoved /^-.*/ contained
syntax match mdstepOutputAdded /^! +.*/
syntax match mdstepOutputRemoved /^! -.*/
syntax sync minlines=50

highlight default link mdstepOutputHeading Title
highlight default link mdstepOutputScript Function
highlight default link mdstepOutputAdded Added
highlight default link mdstepOutputRemoved Removed
highlight default link mdstepOutputNote MdstepWaiting
highlight default link mdstepOutputPassed MdstepPassed
highlight default link mdstepOutputFailed MdstepFailed
highlight default link mdstepOutputSkipped MdstepMuted
highlight default link mdstepOutputRunning MdstepRunning

let b:current_syntax = 'mdstep-output'
