scene_lib = static_library('scene', 'scene.c', dependencies: support_dep)
foreach name : ['exits', 'gpu', 'launch', 'pidstat', 'verdicts']
  test('agent/metrics/' + name,
    executable('test-' + name, 'test-@0@.c'.format(name), dependencies: [support_dep, analysis_dep], link_with: scene_lib),
    kwargs: test_options + {'depends': [emberline, agent, metrics_workload]},
  )
endforeach
