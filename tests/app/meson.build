driver_deps = [support_dep, app_dep, dependency('gtk4-x11')]
driver_lib = static_library('driver', 'driver.c', dependencies: driver_deps)
foreach name : ['window', 'files', 'tasks', 'charts', 'profile', 'views', 'lanes', 'details', 'query', 'compare', 'tutorial']
  program = executable('test-' + name, 'test-' + name + '.c', link_with: driver_lib, dependencies: driver_deps)
  test('app/' + name, program, kwargs: test_options)
endforeach
test('app/symbols',
  executable('test-symbols', 'test-symbols.c', '../symbols/builds.c', link_with: driver_lib, dependencies: driver_deps),
  kwargs: test_options,
)
test('app/findings',
  executable('test-findings', 'test-findings.c', link_with: driver_lib, dependencies: driver_deps),
  is_parallel: false,
  kwargs: test_options + {'depends': test_options['depends'] + [faults]},
)
test('app/live',
  executable('test-live', 'test-live.c', link_with: [driver_lib, subject_lib], dependencies: driver_deps),
  kwargs: live_test_options,
)
