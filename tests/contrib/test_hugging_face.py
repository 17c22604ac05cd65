import numpy as np
import pytest

import snellen


def test_a_model_in_a_folder_gives_its_own_pooled_features(tmp_path):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    from snellen_contrib.representations.hugging_face import HuggingFace

    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1])
    network = transformers.ResNetModel(config).eval()
    network.save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(
        '{"image_processor_type": "ConvNextImageProcessor", "do_normalize": false}'
    )
    images = np.random.default_rng(0).integers(0, 256, (3, 32, 32, 3), np.uint8)
    with torch.inference_mode():
        expected = network(torch.tensor(images).permute(0, 3, 1, 2) / 255).pooler_output.flatten(1)
    assert np.allclose(HuggingFace(str(tmp_path), size=32, batch=2).encode(list(images)), expected, atol=1e-5)
    with pytest.raises(snellen.UsageError, match="cannot be loaded"):
        HuggingFace(str(tmp_path / "preprocessor_config.json" / "none"))


def test_a_model_loads_quietly_unless_weights_are_left_random(tmp_path, capfd, caplog, monkeypatch):
    transformers = pytest.importorskip("transformers")
    from snellen_contrib.representations.hugging_face import HuggingFace

    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1])
    transformers.ResNetForImageClassification(config).save_pretrained(tmp_path)  # whose head goes unused
    (tmp_path / "preprocessor_config.json").write_text('{"image_processor_type": "ConvNextImageProcessor"}')
    monkeypatch.setattr(transformers.logging.get_logger(), "propagate", True)
    capfd.readouterr()
    HuggingFace(str(tmp_path))
    assert "classifier" not in caplog.text and "Loading" not in capfd.readouterr().err
    config.depths = [2]
    config.save_pretrained(tmp_path)
    with pytest.warns(UserWarning, match="left random"):
        HuggingFace(str(tmp_path))
