# The window runs in the test's own process, which finds the agent beside itself.
custom_target('agent-beside-test', input: agent, output: 'emberline-agent', command: ['cp', '@INPUT@', '@OUTPUT@'],
  build_by_default: true)
test('app/window',
  executable('test-window', 'driver.c', 'test-window.c', dependencies: [support_dep, app_dep, dependency('gtk4-x11')]),
  kwargs: test_options,
)
