TABLE = "north"
