"""Writes before.json.gz and after.json.gz: attention written out, and PyTorch's fused kernel."""
import torch
from torch.profiler import ProfilerActivity, profile

q, k, v = torch.randn(3, 8, 16, 2048, 64, device="cuda", dtype=torch.bfloat16)


def before():
    return torch.softmax(q @ k.transpose(-1, -2) / 8, dim=-1) @ v


def after():
    return torch.nn.functional.scaled_dot_product_attention(q, k, v)


for attention in before, after:
    torch.nn.functional.gelu(attention())
    torch.cuda.synchronize()
    with profile(activities=[ProfilerActivity.CUDA]) as recording:
        for _ in range(20):
            torch.nn.functional.gelu(attention())
        torch.cuda.synchronize()
    recording.export_chrome_trace(f"{attention.__name__}.json.gz")
    print(recording.key_averages().table(sort_by="self_device_time_total"))
