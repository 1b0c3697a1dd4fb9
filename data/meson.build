i18n = import('i18n')
data_dir = get_option('datadir')
desktop_files = []
foreach file : [
  ['.desktop', 'desktop', 'applications'],
  ['.metainfo.xml', 'xml', 'metainfo'],
  ['.mime.xml', 'xml', 'mime/packages'],
]
  desktop_files += i18n.merge_file(
    input: application_id + file[0] + '.in',
    output: application_id + file[0],
    type: file[1],
    po_dir: '../po',
    install: true,
    install_dir: data_dir / file[2],
  )
endforeach
install_data(application_id + '.svg', install_dir: data_dir / 'icons/hicolor/scalable/apps')
install_data(application_id + '-symbolic.svg', install_dir: data_dir / 'icons/hicolor/symbolic/apps')
# Without their tools these are left to the package manager.
foreach update : [['update-mime-database', 'mime'], ['update-desktop-database', 'applications']]
  if find_program(update[0], required: false).found()
    meson.add_install_script('sh', '-c', '[ -n "$DESTDIR" ] || "$0" "$MESON_INSTALL_PREFIX/$1"', update[0], data_dir / update[1])
  endif
endforeach
