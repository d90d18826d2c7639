"""The frame around the pages: window, menus, start page, filing and recovery."""
