# Tests are laid out like src/. Each program speaks TAP, and is declared as
#
#   test('FOLDER/NAME', executable('test-NAME', 'test-NAME.c', dependencies: support_dep), kwargs: test_options)
test_env = environment({
  'G_TEST_SRCDIR': meson.current_source_dir(),
  'G_TEST_BUILDDIR': meson.current_build_dir(),
  'DEBUGINFOD_URLS': '',
  'G_DEBUG': 'fatal-warnings',
  'LC_ALL': 'C.UTF-8',
})
subdir('support')
test_options = {
  'env': test_env,
  'protocol': 'tap',
  'depends': [emberline, agent, askpass],
  'timeout': 180,
  'is_parallel': get_option('b_sanitize') != 'none',
}
on_own_display = find_program('support/on-own-display')

subdir('fixtures')
subdir('base')
subdir('store')
subdir('symbols')
subdir('ingest')
subdir('import')
subdir('analysis')
subdir('draw')
subdir('export')
subdir('cli')
subdir('tasks')
subdir('agent')
subdir('nodes')
subdir('live')
subdir('devices')
if get_option('gui')
  subdir('app')
endif
subdir('snapshot')
subdir('faults')
subdir('fuzz')
subdir('bench')
