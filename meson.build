project('emberline', 'c',
  version: '0.1.0',
  license: 'GPL-3.0-or-later',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
gnome = import('gnome')
application_id = 'io.github.emberline.Emberline'
helper_dir = get_option('libexecdir') / 'emberline'

warnings = [
  '-Wfloat-conversion', '-Wformat=2', '-Wmissing-prototypes', '-Wold-style-definition', '-Wpointer-arith',
  '-Wshadow', '-Wstrict-prototypes', '-Wundef', '-Wvla', '-Wwrite-strings',
  '-Wno-missing-field-initializers', '-Wno-unused-parameter',
]
add_project_arguments(
  # Rows are read both as structs and as cells.
  cc.get_supported_arguments(warnings, '-fno-strict-aliasing'),
  '-D_GNU_SOURCE',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
  '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
  '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
  '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
  language: 'c',
)

config = configuration_data()
config.set_quoted('EM_VERSION', meson.project_version())
config.set_quoted('EM_APP_ID', application_id)
config.set_quoted('EM_PREFIX', get_option('prefix'))
config.set_quoted('EM_BIN_DIR', get_option('bindir'))
config.set_quoted('EM_DATA_DIR', get_option('datadir'))
config.set_quoted('EM_HELPER_DIR', helper_dir)
config.set_quoted('GETTEXT_PACKAGE', 'emberline')

includes = include_directories('.', 'src')

# Each folder is a static library that depends only on those before it.
subdir('src/agent')
config.set_quoted('EM_ARCHITECTURE', agent_architectures.get(host_machine.cpu_family(), [''])[0])
configure_file(output: 'config.h', configuration: config)
subdir('src/base')
subdir('src/store')
subdir('src/symbols')
subdir('src/ingest')
subdir('src/import')
subdir('src/analysis')
subdir('src/draw')
subdir('src/export')
subdir('src/tasks')
subdir('src/live')
subdir('src/cli')

# The programs are built side by side, which is how they find one another before they are installed.
# The reader of trace.dat limits its own memory, which the sanitizers cannot bear.
trace_dat_reader = executable('emberline-trace-dat', 'src/import/trace-dat-reader.c',
  dependencies: dependency('libtracecmd', version: '>= 1.3', include_type: 'system'),
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: helper_dir,
)
emberline = executable('emberline', 'src/cli/main.c', dependencies: cli_dep, link_depends: trace_dat_reader, install: true)
# Static, so that it runs on any node. The sanitizers cannot be linked that way.
agent = executable('emberline-agent', agent_sources,
  include_directories: includes,
  link_args: '-static',
  override_options: ['b_sanitize=none', 'b_pie=false'],
  install: true,
  install_dir: helper_dir,
)
# Static too, since the host of a Flatpak runs it.
askpass = executable('emberline-askpass', askpass_sources,
  include_directories: includes,
  link_args: '-static',
  override_options: ['b_sanitize=none', 'b_pie=false'],
  install: true,
  install_dir: helper_dir,
)

# An agent for each other architecture. Meson knows one target compiler, so these are plain commands.
cross_agents = []
foreach family, architecture : agent_architectures
  if family == host_machine.cpu_family()
    continue
  endif
  compiler = find_program(architecture[1], required: get_option('cross_agents'))
  if not compiler.found()
    continue
  endif
  objects = generator(compiler,
    output: '@PLAINNAME@.o',
    depfile: '@PLAINNAME@.d',
    arguments: ['-std=gnu11', '-O2', '-Wall', '-Wextra', warnings, get_option('werror') ? ['-Werror'] : [],
      '-fno-strict-aliasing', '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-I' + meson.project_source_root() / 'src',
      '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  ).process(agent_sources, preserve_path_from: meson.project_source_root())
  cross_agents += custom_target(
    input: objects,
    output: 'emberline-agent-' + architecture[0],
    command: [compiler, '-static', '-s', '@INPUT@', '-o', '@OUTPUT@'],
    install: true,
    install_dir: helper_dir,
  )
endforeach

install_man('data/emberline.1')
install_data('data/emberline.bash', rename: 'emberline', install_dir: get_option('datadir') / 'bash-completion/completions')

subdir('po')
# The catalogues are found beside the programs too.
locale_link = custom_target(output: 'locale', command: ['ln', '-sfn', 'po', '@OUTPUT@'], build_by_default: true)

if get_option('gui')
  subdir('widgets')
  subdir('src/app')
  subdir('data')
  window = executable('emberline-window', 'src/app/main.c', dependencies: app_dep, install: true, install_dir: helper_dir)
endif

if get_option('tests')
  subdir('tests')
endif
