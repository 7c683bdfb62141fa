"""The files of pretrained models, from a folder or from Hugging Face."""

from pathlib import Path

from wespoke_connectors.outage import Outage


def model_file(source: str | Path, name: str, setting: str, revision: str = "main") -> Path:
    """`source` is a folder, or as a string a model's name. `setting` is the one that can name a folder.

    A file is downloaded once. After that the network is not used.
    """
    if isinstance(source, Path):
        if not (source / name).is_file():
            raise FileNotFoundError(
                f"{source / name} is missing: {setting} must name a whole copy of the model"
            )
        return source / name

    from huggingface_hub import try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(source, name, revision=revision), str):
        return Path(cached)

    import httpx
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(source, name, revision=revision))
    except (OSError, httpx.HTTPError) as error:
        raise Outage(
            f"cannot download {name} of {source} from Hugging Face ({type(error).__name__}); "
            f"allow that once, or set {setting} to a folder that holds a copy of the model"
        ) from error
