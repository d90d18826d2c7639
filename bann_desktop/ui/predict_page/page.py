from bann_desktop.ui.panel import Panel


class PredictPage(Panel):
    def refresh(self) -> None:
        pass
