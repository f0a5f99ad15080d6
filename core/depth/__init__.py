"""Dense metric depth for posed photos: by multi-view stereo, by a pretrained model, or by both."""
