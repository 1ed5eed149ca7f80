raise ImportError("this module must not be imported")
