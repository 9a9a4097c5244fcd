"""What a drawn room gets on the host: matching designs, rugs, hung things and small objects."""
