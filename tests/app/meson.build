# The window runs in the test's own process, which finds the agent beside itself.
custom_target('agent-beside-test', input: agent, output: 'emberline-agent', command: ['cp', '@INPUT@', '@OUTPUT@'],
  build_by_default: true)
driver_deps = [support_dep, app_dep, dependency('gtk4-x11')]
driver_lib = static_library('driver', 'driver.c', dependencies: driver_deps)
foreach name : ['window', 'tasks', 'charts']
  source = 'test-' + name + '.c'
  if import('fs').exists(source)
    program = executable('test-' + name, source, link_with: driver_lib, dependencies: driver_deps)
    test('app/' + name, program, kwargs: test_options)
  endif
endforeach
