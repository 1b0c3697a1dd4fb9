symbols_deps = [base_dep, dependency('libelf'), dependency('libdw'), cc.find_library('iberty')]
symbols_lib = static_library('symbols',
  'demangle.c',
  'elf-symbols.c',
  'jit-symbols.c',
  'kernel-symbols.c',
  'plt.c',
  'provider.c',
  'symbol-table.c',
  include_directories: includes,
  implicit_include_directories: false,
  dependencies: symbols_deps,
)
symbols_dep = declare_dependency(link_with: symbols_lib, include_directories: includes, dependencies: symbols_deps)
