name: trigamma
