"""Having a model rewrite a judge from its errors on `tune`, and testing whether that helped."""
