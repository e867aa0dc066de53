from grid.conftest import bench, cluster_folder, folder, new_database, project, site_settings  # noqa: F401
