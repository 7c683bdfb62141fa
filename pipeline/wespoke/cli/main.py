"""The `wespoke` command. A subcommand's module is imported only when it runs."""

import gc
import logging
import os
import sys
from importlib import import_module

import click

COMMANDS = {
    "ingest": ("ingest", "Take in conversations from files."),
    "worker": ("worker", "Run the pipeline on Kafka."),
    "serve": ("serve", "Serve the HTTP API and the console."),
    "profile": ("profile", "Show what is remembered about a caller."),
    "search": ("search", "Search memories by meaning and by words."),
    "context": ("context", "Write the block for an agent's system prompt."),
    "patterns": ("patterns", "Show rising issues, or similar conversations."),
    "export": ("export", "Write profiles and episodes as JSON Lines."),
    "reindex": ("reindex", "Rebuild the search index, also for a new model."),
    "markdown": ("markdown", "Write a caller's memory as Markdown files."),
    "mcp": ("mcp", "Serve one caller's memory tools to an MCP host."),
    "mirror": ("mirror", "Keep a copy of profiles and live sessions in Redis."),
    "mask": ("mask", "Mask a file's entries, and store nothing."),
    "callers": ("profile", "List the callers."),
    "items": ("items", "List, edit and delete a caller's items."),
    "link": ("people", "Give a handle to a caller."),
    "unlink": ("people", "Part a handle from a caller."),
    "erase": ("people", "Erase one individual everywhere."),
    "clear": ("people", "Delete a profile, or an agent's or a pool's memories."),
    "agents": ("admin", "Show or change an agent's switches."),
    "keys": ("admin", "Create, list and revoke API keys."),
    "audit": ("admin", "Write the audit log."),
    "replay": ("replay", "Learn from past conversations again, in a separate store."),
    "diff": ("replay", "Show what switching to a replay would change."),
    "status": ("status", "Show lag and health."),
    "dead-letters": ("dead_letters", "List and re-drive refused records."),
    "demo": ("demo", "Show the pipeline on sample conversations."),
}
"""Each command's module in this package, and its line in the help."""


class Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for position, argument in enumerate(args, 1):
            # Python keeps such bytes as lone surrogates, which only the file system takes back.
            if any("\ud800" <= c <= "\udfff" for c in argument) and not os.path.exists(argument):
                raise click.UsageError(f"Argument {position} is not UTF-8.", ctx)
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"wespoke.cli.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, line) for name, (_, line) in COMMANDS.items()])


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="wespoke")
def main() -> None:
    """Long-term memory of callers for contact-centre agents.

    Commands work on the embedded store in --data, or with --kafka on a cluster. Settings come from
    wespoke.toml and WESPOKE_* variables.
    """
    # The matrices here are small, so idle BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Little of our garbage is cyclic. At the default of 700, collecting takes a fifth of start-up.
    gc.set_threshold(20_000)
    logging.basicConfig(stream=sys.stderr, level=logging.WARNING, format="%(levelname)s %(message)s")
