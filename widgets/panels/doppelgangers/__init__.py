"""The queue of suspected look-alikes."""
