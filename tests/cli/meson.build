foreach name : ['commands', 'interface', 'pictures', 'tasks', 'translation']
  program = executable('test-' + name, 'test-' + name + '.c', 'checks.c', dependencies: [support_dep, analysis_dep])
  test('cli/' + name, program,
    kwargs: test_options + {'depends': test_options['depends'] + [agent, locale_link] + catalogues},
  )
endforeach
if get_option('gui')
  test('cli/installed', executable('test-installed', 'test-installed.c', dependencies: support_dep), kwargs: test_options)
endif
