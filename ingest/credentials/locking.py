from ingest.folds import FoldLock


def lock_register() -> None:
    """Every writer of the register takes the folders' lock, and does so before the audit log's."""
    FoldLock.objects.select_for_update().get_or_create(pk=1)
