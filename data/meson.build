install_data(application_id + '.desktop', install_dir: get_option('datadir') / 'applications')
install_data(application_id + '.svg', install_dir: get_option('datadir') / 'icons/hicolor/scalable/apps')
