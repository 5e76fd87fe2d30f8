"""Keeps a duel on disk as it is played, so that not even a killed process loses it."""

import os
import secrets
import time
from pathlib import Path

from certamen.envs.errors import CertamenError
from certamen.envs.files import write_whole
from certamen.play.record import DuelRecord
from certamen.play.saved import duel_bytes, duels_folder


class Keeper:
    """`trouble` says why the last write failed, if it did. That never stops play."""

    def __init__(self, record: DuelRecord, path: Path | None = None) -> None:
        fresh_name = f"{record.duel.ruleset.name}-{time.strftime('%Y%m%d-%H%M')}-{secrets.token_hex(3)}.json"
        self.path = path or duels_folder() / fresh_name
        self.trouble = ""
        self._record = record
        self._written = b""

    def keep(self) -> None:
        if (content := duel_bytes(self._record)) == self._written:
            return
        try:
            write_whole(self.path, content)
            self._written, self.trouble = content, ""
        except CertamenError as error:
            self.trouble = str(error)

    def move_to(self, path: Path, overwrite: bool = False) -> None:
        """Keep the duel in this file from now on, or raise."""
        if path != self.path and os.path.lexists(path) and not overwrite:
            raise CertamenError(f"{path} exists already; choose another name, or start with --overwrite")
        content = duel_bytes(self._record)
        write_whole(path, content)
        self.path, self._written, self.trouble = path, content, ""
