"""Tests of complete requests on the GPU: batching, serving and GPU failures."""

import gc
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from screenlens import Client
from screenlens.common.errors import Unavailable
from screenlens.demo.templates import draw_screen
from screenlens_services.app.factory import create_local_gateway
from screenlens_services.core.layout import Layout
from screenlens_services.core.viewports import Viewport
from screenlens_services.detector.gpu_pipeline import infer_tile_on_gpu
from screenlens_services.detector.model import DetectorModel
from screenlens_services.generator.alt_text.icon_classifier import IconClassifier
from screenlens_services.indexer.embedding.embedder import Embedder
from screenlens_services.runtime.gpu.backend import WORKER_COUNT
from screenlens_services.runtime.model_files import find_model
from tests.native import cases

pytestmark = pytest.mark.filterwarnings("error:.*could not be cleaned up")


def run_as_queued_jobs(backend, function, jobs):
    """Block every worker until all `jobs` are queued, then return their results."""
    blocked_workers, released = threading.Semaphore(0), threading.Event()

    def block_worker(batch):
        blocked_workers.release()
        released.wait()
        return batch

    with ThreadPoolExecutor(WORKER_COUNT + len(jobs)) as executor:
        for number in range(WORKER_COUNT):
            executor.submit(backend._batcher.run, block_worker, None, number, 1, 1)
            blocked_workers.acquire()
        results = [executor.submit(function, job) for job in jobs]
        while len(backend._batcher._queue) < len(jobs) and not any(
            future.done() for future in results
        ):
            time.sleep(0.001)
        released.set()
    return [result.result() for result in results]


def test_images_of_one_size_share_a_batch_and_get_their_own_boxes(gpu, batch_shapes):
    backend = DetectorModel(find_model("detector"), gpu)._network.select_gpu_backend(
        (1, 160, 96, 3)
    )
    jobs = [(np.asarray(draw_screen("menu", n).reduce(4 + n)), (96, 160), -2) for n in range(4)]
    jobs += [(jobs[0][0], (64, 160), -2), (*jobs[0][:2], -3)]
    batched_results = run_as_queued_jobs(
        backend, lambda job: infer_tile_on_gpu(backend, *job), jobs
    )
    assert sorted(shape[0] for shape in batch_shapes) in ([1, 1, 4], [1, 1, 1, 3], [1, 1, 2, 2])
    for job, (resized_image, (boxes, box_logits, _), (_, features, *_)) in zip(
        jobs, batched_results, strict=True
    ):
        single_result = infer_tile_on_gpu(backend, *job)
        assert np.array_equal(resized_image, single_result.resized_image)
        np.testing.assert_allclose(features, single_result.extra_outputs[1], atol=0.05, rtol=0.02)
        np.testing.assert_allclose(box_logits[:3], single_result.nms_output[1][:3], atol=0.05)
        assert np.abs(boxes - single_result.nms_output[0][0]).max(axis=1).min() < 1


def test_layouts_share_a_batch_and_get_their_own_vectors(gpu, batch_shapes):
    file = find_model("embedder", Path("vins"))
    embedder, viewports = Embedder(file, gpu), []
    for count in (0, 30, 4):
        boxes = cases.make_coloured_boxes(count, count)[0] * 100
        viewports.append(
            Viewport(Layout(100, 100, ("text",) * count, np.ones(count, "f"), boxes), "")
        )
    batched_results = run_as_queued_jobs(
        embedder._network._gpu, lambda viewport: embedder.embed(viewport, ""), viewports
    )
    assert len(batch_shapes) < 3
    for viewport, embedding in zip(viewports, batched_results, strict=True):
        np.testing.assert_allclose(
            embedding.vector, Embedder(file).embed(viewport, "").vector, atol=1e-4
        )


def test_batch_size_is_limited_by_the_profiles(gpu, batch_shapes):
    network = IconClassifier(find_model("icon-namer"), gpu)._network
    glyphs = np.random.default_rng(0).integers(256, size=(7, 50, 32, 32), dtype=np.uint8)
    batched_results = run_as_queued_jobs(network._gpu, network.run, glyphs)
    assert sorted(shape[0] for shape in batch_shapes) == [50, 100, 100, 100]
    np.testing.assert_allclose(batched_results, [network.run(job) for job in glyphs], atol=0.1)


@pytest.fixture
def gpu_server(gpu, serve, tmp_path, gallery):
    """The client and gateway of a GPU server whose library was indexed on the CPU."""
    for name in ("menu-0", "menu-1", "sign-in-0", "photos-0"):
        shutil.copy(gallery / f"{name}.png", tmp_path)
    with Client(library=tmp_path / "library", device="cpu") as client:
        client.index(sorted(tmp_path.glob("*.png")))
    gateway = create_local_gateway(tmp_path / "library", device=gpu)
    with Client(serve(gateway).address, timeout=3600) as client:
        yield client, gateway


def get_source_names(hits):
    return [Path(hit.source).stem for hit in hits]


def test_gpu_search_respects_filters_and_deletions(gpu_server, tmp_path, batch_shapes):
    client, gateway = gpu_server
    hits = client.search(tmp_path / "menu-0.png", k=4)
    assert gateway._indexer._store._cached_index[1].on_gpu
    assert batch_shapes
    assert get_source_names(hits)[:2] == ["menu-0", "menu-1"]
    assert hits[0].distance < hits[1].distance / 3
    client.tag([hits[2].id], add=["chosen"])
    assert (
        get_source_names(client.search(like=hits[0].id, tags=["chosen"]))
        == get_source_names(hits)[2:3]
    )
    client.delete([hits[1].id])
    assert sorted(get_source_names(client.search(like=hits[0].id))) == ["photos-0", "sign-in-0"]


def test_out_of_memory_fails_only_that_request(gpu_server, gpu_faults, tmp_path, monkeypatch):
    client, image_path = gpu_server[0], tmp_path / "menu-0.png"
    gpu_faults.out_of_memory = True
    with pytest.raises(Unavailable, match=r"the GPU failed: .*out of memory"):
        client.detect(draw_screen("menu", 0))
    gpu_faults.out_of_memory = False
    first = client.search(image_path, k=1)[0].id
    with monkeypatch.context() as patch:
        patch.setenv("HOST_GPU_LARGEST_ALLOCATION", "100")
        with pytest.raises(Unavailable, match="the GPU failed: CUDA: out of memory"):
            client.search(like=first)
    assert get_source_names(client.search(like=first, k=1)) == ["menu-1"]


def test_cpu_serves_after_a_sticky_gpu_error(gpu_server, gpu, gpu_faults, tmp_path, batch_shapes):
    (client, gateway), image_path = gpu_server, tmp_path / "menu-0.png"
    gateway._ocr_worker.close()
    gpu_faults.sticky_error = True
    with pytest.raises(Unavailable, match="illegal memory access"):
        client.detect(image_path)
    batch_shapes.clear()
    assert get_source_names(client.search(image_path, k=1)) == ["menu-0"]
    assert not batch_shapes
    assert not gateway._indexer._store._cached_index[1].on_gpu


def test_worker_stops_allocating_and_is_freed_from_any_thread(gpu, gpu_faults):
    from pycuda import driver

    networks = [IconClassifier(find_model("icon-namer"), gpu)._network]
    glyphs = np.zeros((128, 32, 32), np.uint8)
    backend = networks[0]._gpu

    def upload_repeatedly(worker, jobs):
        for _ in range(20):
            worker.upload(glyphs)
        return jobs

    for _ in range(3):
        driver.allocations.clear()
        backend.submit(upload_repeatedly, None, [glyphs.shape])
    assert not driver.allocations
    del backend
    with ThreadPoolExecutor(1) as executor:
        executor.submit(lambda: (networks.clear(), gc.collect())).result()
