from grid.conftest import bench, cluster_folder, folder, kept_database, new_database, project, site_settings  # noqa: F401  # noqa: F401
