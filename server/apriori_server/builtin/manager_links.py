"""The buttons that the BOINC Manager shows for the project."""

from functools import lru_cache

from apriori_home.grid.protocol import element

_LINKS = {
    "account": ("Your account", "Your credit and your computers"),
    "account/tasks": ("Your tasks", "What came of each task"),
    "leaderboard": ("Leaderboard", "Who has done the most"),
}


@lru_cache(maxsize=4)
def gui_urls(url: str) -> bytes:
    links = (
        element("gui_url", name=name, description=description, url=url + path)
        for path, (name, description) in _LINKS.items()
    )
    return element("gui_urls", *links)
