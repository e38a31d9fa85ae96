"""Retargeting: from saliency profiles to a framing for each frame, and from that to pixels."""
