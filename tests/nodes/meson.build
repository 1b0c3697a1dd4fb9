node_helpers = static_library('node-helpers', 'helpers.c', dependencies: support_dep)

foreach name : ['elevation', 'list', 'login', 'prefix', 'together']
  test('nodes/' + name,
    executable('test-' + name, 'test-@0@.c'.format(name), link_with: node_helpers, dependencies: support_dep),
    kwargs: test_options + {'depends': [emberline, agent, askpass, cross_agents, metrics_workload]},
  )
endforeach
