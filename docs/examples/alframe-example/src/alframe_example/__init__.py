"""Two plugins for alframe, as a third party would write them."""
