live_workload = executable('live-workload', 'workload.c', dependencies: dependency('threads'), override_options: ['b_sanitize=none'])
subject_lib = static_library('subject', 'subject.c', dependencies: support_dep)
live_test_options = test_options + {'depends': test_options['depends'] + [live_workload]}
foreach name, others : {'readings': [], 'session': [], 'top': ['../cli/checks.c']}
  test('live/' + name,
    executable('test-' + name, 'test-@0@.c'.format(name), others, link_with: subject_lib, dependencies: [support_dep, live_dep]),
    kwargs: live_test_options,
  )
endforeach
