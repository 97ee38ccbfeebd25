"""The mathematics: arrays and data frames in, plain values out. Private."""
