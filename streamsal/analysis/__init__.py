"""From a picture to its saliency: the methods, the subject stage, shots and enlargement."""
