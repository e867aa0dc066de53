from grid.conftest import bench, cluster_folder, folder, project, site_settings  # noqa: F401
from stock.databases import kept_database, new_database  # noqa: F401
