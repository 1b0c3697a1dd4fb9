symbols_deps = [base_dep, dependency('libelf'), dependency('libdw'), dependency('libzstd'), dependency('dl'), cc.find_library('iberty')]
symbols_sources = files(
  'debug-info.c',
  'debug-sections.c',
  'debuginfod.c',
  'demangle.c',
  'elf-file.c',
  'elf-symbols.c',
  'finder.c',
  'given-files.c',
  'jit-symbols.c',
  'kernel-module.c',
  'kernel-symbols.c',
  'plt.c',
  'provider.c',
  'resolver.c',
  'symbol-table.c',
)
subdir('unwind')
symbols_lib = static_library('symbols', symbols_sources,
  include_directories: includes,
  implicit_include_directories: false,
  dependencies: symbols_deps,
)
symbols_dep = declare_dependency(link_with: symbols_lib, include_directories: includes, dependencies: symbols_deps)
