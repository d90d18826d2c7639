from bann_desktop.ui.panel import Panel


class ExplainPage(Panel):
    def refresh(self) -> None:
        pass
