from bann_desktop.ui.panel import Panel


class DataPage(Panel):
    def refresh(self) -> None:
        pass
