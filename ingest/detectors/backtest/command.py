import typer

app = typer.Typer()


@app.command()
def backtest() -> None:
    """Replay a series through the spike detector."""
